"""What the processes of kills.py load once, before they are forked."""

import click  # noqa: F401
import github  # noqa: F401

import skillmend_core.forge.github
import skillmend_core.forge.local  # noqa: F401
import tests.support.kills
import tests.support.world  # noqa: F401
