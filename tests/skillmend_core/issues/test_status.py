from skillmend_core.issues.markers import Evidence
from skillmend_core.issues.status import TRANSITIONS, WORDS, Status


def test_every_status_can_be_reached_and_has_words_of_its_own():
    assert set().union(*TRANSITIONS.values()) == set(Status) == set(WORDS)
    assert len(set(WORDS.values())) == len(Status)


def test_a_proof_with_no_agent_was_a_simulation():
    assert Evidence.model_validate_json('{"kind":"proven","new":5}').kind == "simulated"
    assert Evidence(kind="proven", agent="claude").kind == "proven"
