"""What the words beside a value say it is, in code and in the common languages."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from skillmend_core.leaks.rule import words


class Label(Enum):
    NONE = auto()
    PASSWORD = auto()
    SECRET = auto()
    # A bare `key` is as often a table's.
    KEY = auto()
    PIN = auto()
    PHONE = auto()
    CARD = auto()
    ACCOUNT = auto()
    # A digest, an id, a public key or something encrypted.
    HARMLESS = auto()


class Labelled(NamedTuple):
    label: Label
    # No other word stands between the label and the value.
    adjacent: bool = False


# Whole words, or whole parts of a name such as dbPass or DB_PASS. A space joins two of them.
_WORDS = {
    Label.PASSWORD: """pass|pw|pwd|pswd|psw|psk|mdp|mot de passe|senha|clave|hasło|haslo|hasła|heslo
        |parola|parool|şifre|şifresi|sifre|sandi|mật khẩu|mat khau|jelszó|lozinka|geslo|passe
        |contrasenya|kodeord|creds|server community|community string|rocommunity|rwcommunity""",
    Label.SECRET: """token|tokens|tok|jeton|auth|authorization|bearer|login
        |pat|sas|hmac|pepper|sk|otp
        |totp
        |secreto|secreta|segredo|segreto|geheim|sekret|cookie|sid|sessionid|phpsessid
        |jsessionid|licence|license|recovery code|recovery codes|backup code|backup codes
        |access code|activation code|auth code|clé|chave|chiave|llave|klucz|klíč|sleutel|nyckel
        |nøkkel|avain|anahtar|anahtarı|kunci|khóa|key data|unseal|keybase|key base|authtoken""",
    Label.KEY: "key|keys|sig|session|seed",
    Label.PIN: "pin|pin code|passcode|cvv|cvc|security code|暗証番号",
    Label.PHONE: """phone|telephone|tel|mobile|mobil|cell|cellphone|fax|whatsapp|msisdn|sms|call
        |called|ring|reach|dial|handy|portable|tél|téléphone|teléfono|telefono|telefone|móvil
        |celular|cellulare|telefoon|telefon|telefonnummer|rufnummer|handynummer|phone number""",
    Label.CARD: """card|cc|pan|visa|mastercard|amex|creditcard|cardnumber|karte|kreditkarte
        |kartennummer|carte|tarjeta|cartão|carta""",
    Label.ACCOUNT: """account|acct|a c|iban|routing|sort code|bsb|clabe|ssn|social security|passport
        |konto|kontonummer|compte|cuenta|conta|conto|rekening|rekeningnummer|konta""",
    Label.HARMLESS: """id|ids|uuid|guid|sha|md|hash|hashes|hashed|digest|checksum|sum|integrity|etag
        |commit|commits|rev|revision|ref|oid|tree|blob|fingerprint|thumbprint|nonce|cursor|trace
        |traceparent|span|request|version|build|order|invoice|tracking|serial|isbn|imei|timestamp
        |public|pub|pubkey|publishable|encrypted|sealed|ciphertext|cipher|enc|secure|salt|kid|arn
        |address|tx|txn|transaction|cid|slug|file|filename|path|image|container|pod|job|run|ticket
        |challenge|state|signature|verification|rsa|ed|ecdsa|nistp|gpg|pgp|recv keys|signingkey
        |csrf|xsrf|csrftoken|authenticity token|sitekey|appid|clientid|tenant|dkim|name""",
}
# Anywhere in a word, as in PGPASSWORD, a German compound, or a script that has no spaces.
_PARTS = {
    Label.PASSWORD: """password|passwd|passphrase|passwort|kennwort|contraseña|contrasena|wachtwoord
        |lösenord|passord|adgangskode|salasana|storepass|keypass|requirepass|masterauth|bindpw
        |assword|rootpw|sshpass|zugangsdaten|identifiants|credenciales|credenciais|парол|κωδικ
        |סיסמ|كلمة المرور
        |كلمة السر|رمز عبور|पासवर्ड|รหัสผ่าน
        |パスワード|パスフレーズ|合言葉|密码|密碼|口令|비밀번호|비번|암호""",
    Label.SECRET: """secret|credential|apikey|apitoken|accesskey|accesstoken|privkey|privatekey
        |authkey|schlüssel|geheimnis|токен|ключ|секрет|مفتاح|מפתח|कुंजी|टोकन
        |トークン|シークレット|キー|鍵
        |認証情報|密钥|秘钥|金鑰|密鑰|令牌|凭证|凭据|授权码
        |토큰|시크릿|인증키| 키""",
    Label.PHONE: "телефон|電話|携帯|連絡先|电话|手机|手機|전화|휴대폰|연락처",
    Label.CARD: "карт|カード|卡号|卡號|信用卡|银行卡|카드",
    Label.ACCOUNT: "счёт|счет|口座|账号|账户|帳號|身份证|계좌",
}
# A word that makes the `key` or `token` after it harmless, and one that makes a `key` a secret.
_NO_SECRET = words(
    """pub public publishable page next continuation sync site cache idempotency partition primary
    sort row object s gpg pgp inchi hash lookup dedup foreign routing issue project host kms
    encrypted sealed hashed csrf xsrf pagination cursor resume lock message translation unique"""
)
_SECRET_KEY = words(
    """api access account secret private auth app application master signing encryption license
    licence subscription service client admin role deploy shared session write consumer preshared
    unseal recovery stream integration product activation root server prod production live staging
    my new our your"""
)
# Words with another everyday meaning, which count only right before a value.
_AMBIGUOUS = words("pass pat sk sid tok sas license licence cookie pan cc cell pin")
# Words that may follow a label and leave its meaning as it is.
_FILLERS = words("is was are value number no nr num prod production staging dev live old new b")


def _in_bytes(text: str) -> str:
    """As the rules see a text: a character for each byte of UTF-8."""
    return text.encode().decode("latin-1")


def _spellings(table: dict[Label, str]) -> dict[str, Label]:
    """In ASCII, only the lower case. Other letters do not change case byte by byte."""
    return {
        _in_bytes(form).encode("latin-1").lower().decode("latin-1"): label
        for label, listed in table.items()
        for word in re.split(r"\s*\n\s*\||\|", listed)
        for form in (word, word.capitalize(), word.upper())
    }


_BY_WORD, _BY_PART = _spellings(_WORDS), _spellings(_PARTS)
_PART = re.compile("|".join(map(re.escape, sorted(_BY_PART, key=len, reverse=True))))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?(?:[a-z]|[\xc3-\xc5\xe1][\x80-\xbf]+)+|[\x80-\xff]+")
# Where a label's reach ends: at the end of a sentence, a statement or an earlier field.
_BREAK = re.compile(
    r"""(?s).*(?:[\n\x1f]|[a-z)][.!?][ ](?=[A-Z])|[;}]|&&|\xe3\x80\x82"""
    r"""|[,&](?=[ ]?["']?(?![Vv]alue|default)[\w-]+["']?[ ]?[:=]))"""
)
_REACH = 100
_MOST_WORDS = 8


def _cue_for(*labels: Label, in_names: str) -> str:
    """A Hyperscan pattern for the words of these labels, and for their forms in camel case."""

    def either(spellings: dict[str, Label]) -> str:
        return "|".join(
            re.sub(r"[^a-z]", lambda c: ".?" if c[0] == " " else rf"\x{ord(c[0]):02x}", word)
            for word, label in spellings.items()
            if label in labels
        )

    return f"(?:(?:^|[^A-Za-z])(?i:{either(_BY_WORD)})|{in_names})[^a-z]|(?i:{either(_BY_PART)})"


PASSWORD_CUE = _cue_for(Label.PASSWORD, in_names="Pass|Pwd?")
SECRET_CUE = _cue_for(Label.SECRET, in_names="Token|Auth|[a-z]Key|[ _-](?i:key)|KEY")
NUMBER_CUE = _cue_for(
    Label.PHONE, Label.CARD, Label.ACCOUNT, Label.PIN, in_names="Phone|Card|Account"
)


def label_before(text: str, offset: int) -> Labelled:
    """The nearest label before the offset, in the same sentence or statement."""
    before = text[max(0, offset - _REACH) : offset]
    ended = _BREAK.match(before)
    return label_of(before[ended.end() :] if ended else before)


@lru_cache(4096)
def label_of(phrase: str) -> Labelled:
    """The last label in a name or a phrase."""
    found = _WORD.findall(phrase)[-_MOST_WORDS - 1 :]
    parts = [word.encode("latin-1").lower().decode("latin-1") for word in found]
    adjacent = True
    harmless = Labelled(Label.NONE)
    for index in reversed(range(len(parts))):
        word, earlier = parts[index], parts[index - 1] if index else ""
        label = _BY_WORD.get(f"{earlier} {word}") or _BY_WORD.get(word)
        if not label and (inside := _PART.findall(f"{earlier[-20:]} {word}")):
            label = _BY_PART[inside[-1]] if inside[-1] not in earlier else None
        if parts[: index + 1][-3:] == ["public", "key", "token"] or (
            label in (Label.KEY, Label.SECRET, Label.PASSWORD) and earlier in _NO_SECRET
        ):
            label = Label.HARMLESS
        elif label is Label.KEY and word != "seed" and earlier in _SECRET_KEY:
            label = Label.SECRET
        if word in _AMBIGUOUS and not adjacent and "for" not in parts[index:]:
            continue
        if label is Label.HARMLESS and not adjacent:
            # In "the token for the build box", the later word only says which.
            harmless = Labelled(label)
        elif label is Label.HARMLESS and {"for", "of", "to"} & set(parts[:index]):
            harmless, adjacent = Labelled(label, True), False
        elif label:
            return Labelled(label, adjacent)
        adjacent = adjacent and word in _FILLERS
    return harmless
