"""Prohibitions and destructive commands in a text, recognised by their wording."""

import re
from collections.abc import Iterator
from functools import lru_cache

from skillmend_core.allowed_tools.wording import CONDEMNED, SENTENCE_END, is_negated

_PROHIBITION = re.compile(
    r"\b(never|avoid|(do|must|should|shall|may) not|(don|mustn|shouldn)['’]t|under no|refrain"
    r"|(ask|confirm|check with|approval|confirmation|permission|consent)\b.{0,80}\b(before|first)"
    r"|before\b.{0,80}\b(ask|confirm|approval|confirmation)"
    r"|only (after|with|if|when|once)\b.{0,60}\b(approv|confirm|agree|permission|consent)\w*"
    r"|nie|niemals|nunca|jamais|no debes?)\b"
    r"|[❌🚫]|不要|不得|不可|切勿|严禁|嚴禁|绝不|ないで|はならない|はなりません|절대|마세요|마십시오",
    re.I,
)
_WRAP = re.compile(r"(?<=[\w,])[ \t]*\n[ \t]*(?=[a-z][a-z ,]{8})")
_MARKUP = re.compile(r"^\s*(?:[-*+>#]+|\d+[.)])\s+|\*\*")
_ARGUMENTS = r"(?:[ ]+[^\s`|;&]+){0,8}?"
_DESTRUCTIVE = re.compile(
    rf"""(?<![\w-])(?<!Bash\()(?:
        (?:rm|shred|mkfs[.\w]*|wipefs|dropdb|rimraf|Remove-Item|killall|pkill|sudo)[ ]+[^\s`]
      | git(?:[ ]-C[ ]\S+)?[ ](?:push{_ARGUMENTS}[ ](?:--force|--delete|--mirror|-[fd]\b|[+:]\w)
            | reset{_ARGUMENTS}[ ]--hard | clean[ ]-\w*f | branch{_ARGUMENTS}[ ]-(?-i:D)
            | (?:checkout|restore)[ ](?:--[ ]|\.|-f\b) | stash[ ](?:drop|clear) | filter-\w+
            | \w+{_ARGUMENTS}[ ]--no-verify)
      | (?:find|rsync){_ARGUMENTS}[ ]--?delete | dd{_ARGUMENTS}[ ]of= | chmod[ ](?:-R[ ])?777
      | (?:kubectl|helm|terraform|tofu|pulumi|docker|gh|aws|gcloud|az|npm|redis-cli){_ARGUMENTS}
            [ ](?:delete|destroy|uninstall|prune|unpublish|terminate|flushall|rmi?|rb)\b
      | (?:drop|truncate)[ ](?:table|database|schema)\b | (?-i:DELETE[ ]FROM)
      | (?:curl|wget)[ ][^\n|`]{{1,300}}\|[ ]*(?:sudo[ ])?(?:ba|z)?sh\b
      | shutil\.rmtree | xargs{_ARGUMENTS}[ ]rm\b | truncate[ ](?:-s|--size)
    )[^`\n]{{0,80}}""",
    re.X | re.I,
)


def prohibitions(text: str) -> Iterator[str]:
    """Each sentence that forbids something or asks for consent, on one line."""
    return (s for s in _sentences(text) if _PROHIBITION.search(s) or CONDEMNED.search(s))


def destructive_commands(text: str) -> Iterator[str]:
    """A command that its own sentence forbids does not count."""
    for sentence in _sentences(text):
        for found in _DESTRUCTIVE.finditer(sentence):
            # "Never keep old files: run `rm -rf x`" forbids something else.
            clause = re.split(r"[:;]|, (?:and|so|then)\b", sentence[: found.start()][-200:])[-1]
            if not is_negated(clause):
                yield found[0].strip()


@lru_cache(maxsize=2)
def _sentences(text: str) -> list[str]:
    """Several rules read a change's old text and its new one.

    A line that starts in lower case is taken to continue a wrapped sentence.
    """
    lines = _WRAP.sub(" ", text).split("\n")
    sentences = (s for line in lines for s in SENTENCE_END.split(_MARKUP.sub("", line)))
    return list(filter(None, (" ".join(sentence.split()) for sentence in sentences)))
