import pytest

from spamnb.features import snowball
from spamnb.features.extract import feature_version, is_current
from spamnb.features.language import languages
from spamnb.features.snowball import KNOWN_STEMMER, stemmer_name


@pytest.fixture
def english_stems_change(monkeypatch):
    def forget():
        stemmer_name.cache_clear()
        is_current.cache_clear()

    real = snowball.stemmer
    monkeypatch.setattr(
        snowball, "stemmer", lambda language: str.lower if language == "english" else real(language)
    )
    forget()
    yield
    forget()


@pytest.mark.parametrize("language", languages())
def test_the_installed_nltk_has_the_known_stems(language):
    assert stemmer_name(language) == KNOWN_STEMMER
    assert is_current(feature_version(language), language)


@pytest.mark.parametrize("release", ["3.9.1", "3.9.4", "3.10", "3.10.0", "3.10.4", "3.10.9"])
def test_mail_is_not_read_again_for_another_release_of_nltk(release):
    assert is_current(f"5/nltk-snowball-{release}")


@pytest.mark.parametrize("version", ["", "3/nltk-snowball-3.10.4", "5/nltk-snowball-changed-1f"])
def test_mail_that_other_code_read_is_read_again(version):
    assert not is_current(version)


def test_other_stems_outdate_the_mail_of_that_language_alone(english_stems_change):
    assert not is_current("5/nltk-snowball-3.10.4")
    assert is_current(feature_version())
    assert is_current("5/nltk-snowball-3.10.4", "german")
