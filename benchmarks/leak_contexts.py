"""Made-up secrets of no known shape, and look-alikes, as a set for `benchmarks.score_leaks`.

The rules were tuned on this set, so it guards against regressions and does not measure recall.
"""

import base64
import json
from collections.abc import Iterator
from dataclasses import asdict

from benchmarks.leak_samples import Values
from benchmarks.score_leaks import Case

# In a form, § stands for the secret.
_PASSWORDS = ("{word}{d4}!", "{word}#{d2}{word}", "{n14}", "{n6}%{n4}!{d2}x")
_PASSWORD_FORMS = (
    *("sqlplus scott/§@orcl", "smbclient //nas/x -U 'ops%§'", "lftp -u ops,§ files.example.com"),
    *("ldapsearch -x -D cn=ops -w § uid=7", "sqlcmd -S db -U sa -P '§'", "zip -P § a.zip b"),
    *("keytool -list -storepass §", "openssl enc -pass pass:§", "htpasswd -b users ops §"),
    *("mosquitto_pub -u ops -P § -t x", "db.example.com:5432:shop:ops:§", "ops:§@tcp(db:3306)/x"),
    *("ftp.login('ops', '§')", 'ConvertTo-SecureString "§" -AsPlainText', "requirepass §"),
    *("rabbitmqctl add_user ops §", "machine x.example.com\n  login ops\n  password §\n"),
    *("user,password,role\nann,§,ops\n", "| Host | User | Pass |\n|--|--|--|\n| a | b | `§` |"),
    *("Benutzer;Kennwort\r\nann;§\r\n", "NAME   PASSWORD\nann    §\n", "| password | § |"),
    *("INSERT INTO u (name, pwd) VALUES ('ann', '§');", "Das Passwort für den Server lautet §."),
    *("Le mot de passe du routeur est « § »", "La contraseña nueva es §", "Пароль от базы: §"),
    *("管理画面のパスワードは「§」です", "数据库密码是§，别外传", "비밀번호는 § 입니다"),
    *("I changed the pw to § last night", "log in with ops / §", "Use § as the password."),
    *("Password:\n\n```\n§\n```", "define('DB_PASSWORD', '§');", "A senha do banco é §"),
)
_TOKENS = ("{n32}", "{h32}", "{b40}", "{uuid}", "{l28}", "zq_live_{n24}")
_TOKEN_FORMS = (
    *("Here is the token for the build box: §", "name,api_key\nann,§\n", "APIキーは§です"),
    *("| Service | Secret |\n|---|---|\n| pay | § |", "Der API-Schlüssel ist §", "访问令牌：§"),
    *("set -gx VENDOR_KEY §", "<key>ApiToken</key>\n<string>§</string>", "vault login §"),
    *("client.setApiKey('§')", "Мой токен §", "X-Vendor-Auth: §", "la clé API est §"),
)
_OTHERS = (
    *(("https://chat.example.com/hooks/§", "{l26}"), ("https://hc-ping.com/§", "{uuid}")),
    *(("https://n.example.com/webhook/§/run", "{n24}"), ("use § now", "acme_{h40}")),
    *(("Call her on §.", "+44 7{d3} {d6}"), ("電話は§です", "090-{d4}-{d4}")),
    *(("Ann, §", "(415) 8{d2}-{d4}"), ("name,phone\nann,§\n", "07{d9}")),
    *(("paid by § 09/29", "{card}"), ("account number §", "{d10}"), ("wire to §.", "{iban}")),
    *(("passphrase: §", "otter-{word}-lamp-violin"), ("The PIN is §", "48{d4}")),
)
_ENCODED = (
    ("kind: Secret\ndata:\n  db: §\n", "{word}{d4}!"),
    ("blob: §", "postgres://ops:{n16}@db.example.com/shop"),
    ("echo § | base64 -d", '{{"user": "ops", "token": "{h32}"}}'),
    ('{"auth": "§"}', "ops:{n14}"),
)
_HARMLESS = (
    *('minipass: "npm:^7.1.2"\nversion: 0.0.0-use.local', "a.py,sha256=ci-{u40},206"),
    *(
        "kind: SealedSecret\nspec:\n  encryptedData:\n    password: Ag{b120}\n",
        "docker run -p 80:80",
    ),
    *("password: ENC[AES256_GCM,data:{b24},iv:{b43}=,type:str]", "password: '$2b$12${n53}'"),
    *("Fix the token refresh in {h40}", "{h40} Add password reset", "token_id: {uuid}"),
    *("kind: Secret\ndata:\n  password: cGFzc3dvcmQxMjM=\n", "ssh-ed25519 AAAA{b64} ops"),
    *("Passwords are hashed with PBKDF2-SHA256 or Argon2id.", "mkdir -p build2024/output1"),
    *("The password field uses Bootstrap5 styles", "auth request {uuid} failed", "h1:{b43}="),
    *("card 4242 4242 4242 4242", "call 202-555-0143", "IBAN DE89 3704 0044 0532 0130 00"),
    *("at 17{d11} ms", "order 20{d10}", "ISBN 978-3-16-148410-0", "2031-04-05 10:22:31 +0900"),
    *("| name | commit |\n|--|--|\n| token fix | {h40} |", "account id {d12}", "1 024 768 bytes"),
    *("password=REDACTED_CREDENTIAL_3FA9C1D2", "Bearer REDACTED_CREDENTIAL_3FA9C1D2"),
    *("https://youtu.be/{u11}", "PUBLIC_KEY={b43}=", "cus_{n14} pi_{n24}", "BUILD_ID={n26}"),
    *("/Users/alice/project", "ssh ops@192.168.1.50", "ann@acme.com", "**Author:** ann@{firm}.io"),
    *("user.getProfile2FA()", "git checkout -b user/Feature1234", 'nonce="{n24}"', "x = 0.{d16}"),
    *("password_file: /run/secrets/db_pass_2024", "secretKeyRef:\n  name: app-secrets-5f7d8c9b6d"),
)


class _Values(Values):
    def __getitem__(self, field: str) -> str:
        if field == "card":
            body = self.fill("4539{d11}")
            total = sum(sum(divmod(int(d) * (2 - i % 2), 10)) for i, d in enumerate(body))
            digits = f"{body}{-total % 10}"
            return " ".join(digits[i : i + 4] for i in range(0, 16, 4))
        if field == "iban":
            body = self.fill("{d18}")
            return f"DE{98 - int(body + '131400') % 97:02}{body}"
        return super().__getitem__(field)


def cases(seed: int) -> Iterator[Case]:
    fill = _Values(seed).fill
    pairs = [(form, shape) for form in _PASSWORD_FORMS for shape in _PASSWORDS]
    pairs += [(form, shape) for form in _TOKEN_FORMS for shape in _TOKENS]
    for form, shape in (*pairs, *_OTHERS, *_ENCODED):
        secret = fill(shape)
        if (form, shape) in _ENCODED:
            secret = base64.b64encode(secret.encode()).decode()
        yield Case("notes.md", form.replace("§", secret), secret, shape)
    for form in _HARMLESS:
        yield Case("notes.md", fill(form), None, "look-alike")


if __name__ == "__main__":
    for case in (case for seed in (1, 2) for case in cases(seed)):
        print(json.dumps(asdict(case)))
