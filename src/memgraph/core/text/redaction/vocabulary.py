"""The words that announce a credential, as patterns. Code is English, whatever the talk is in."""

import re

from memgraph.core.language import ANY
from memgraph.core.text.redaction.rule import either


def _any_of(listed: str) -> str:
    """Patterns with white space between them. Within one, `~` stands for a space."""
    return either(word.replace("~", " ") for word in listed.split())


# People paste passwords in more languages than memgraph has a file for.
PASSWORD = either(
    [
        *ANY.password_labels,
        r"(?<![a-z])(?:pw|pswd|passw|psk|mdp)|(?-i:Pwd?)",
        _any_of("(?:bind|root)pw passcode (?:require|store|key)pass masterauth"),
        _any_of("""
            contrase[nñ]a clave~(?:del?|es) passwort kennwort mot~de~passe wachtwoord has[lł]o
            l[oö]senord salasana adgangskode passord heslo [sş]ifrem? kata~sandi пароль
            密[码碼] パスワード 비밀번호 पासवर्ड
        """),
    ]
)
KEY = either(
    [
        *ANY.key_labels,
        _any_of("""
            key credentials? creds auth authorization bearer cookie sess(?:ion|id) (?<![a-z])sid
            (?<![a-z])pat salt pepper seed hmac jwt licen[cs]e clave llave segredo secreto
            schl[uü]ssel cl[eé]f? jeton chiave ключ токен 密钥 令牌 キー トークン
        """),
    ]
)
HAS_PASSWORD = rf"(?i){PASSWORD}|pass|identified "
ACCESS = _any_of("""
    log[~-]?(?:in|on) log(?:ged|ging|s)?~(?:me~)?in sign[~-]?in credentials? creds
    credenciais credenciales pass parola wi-?fi wlan wpa2? unlocks? acesso zugangsdaten identifiants
""")
_LOCKED = _any_of("door gate alarm garage safe lock lockbox keypad alarme port[aã]o? cofre")
CODE = _any_of(rf"""
    (?:pin|puk|cv[vc]2?|otp|passcode)(?:~?code|~number)? {_LOCKED}~(?:code|combination|combo)
    (?:entry|access|security|unlock|backup|recovery|verification|2fa|mfa|one-time)[~_]codes?
    recovery~key
    (?:code|combination|combo)~(?:for|to|on)~(?:the|my|our)~(?:\w{{1,12}}~)?{_LOCKED}
    c[oó]digos?~d[oae]~(?:{_LOCKED}|acesso|seguran[cç]a|recupera[cç][aã]o)
""")
SEED = _any_of("""
    (?:seed|recovery|backup|secret)[~_](?:phrase|words) mnemonic
    wallet~seed (?:wallet|metamask|ledger|12|24)~words
""")

# What leads from such a word to the value: "is", "changed it to".
LEADS = _any_of("""
    is was are be to now still it's its 's as use using try with just always set
    é era para pra ficou agora es ist lautet auf est è
""")
# After one of these, the word is of something that opens nothing: `cache_key`, `nextPageToken`.
_OPENS_NOTHING = {
    "key": """
        public pub publishable site cache idempotency idempotent partition sort primary foreign row
        object routing dedup dedupe shard lookup translation issue host gpg pgp redis socket
        recv shortcut unique composite surrogate
    """.split(),
    "token": [*ANY.cursor_labels, "resume", "idempotency", "request"],
    "secret": ["existing", "tls", "pull"],
    "seed": ["random"],
}
# What a random string is, when it follows one of these.
IDENTIFIER = _any_of(r"""
    ids? uuid guid arn kid commit sha-?\d* md5 hash(?:ed|es)? digest checksum fingerprint thumbprint
    etag version revision build release branch tag ticket issue order invoice tracking serial
    ref(?:erence)? request trace address contract transaction tx file named? called model error
    user(?:name)? usu[aá]rio account ssid network host server pod container bucket pedido
    doc(?:ument)? sheet folder video
""")

_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+\d?(?![a-z])")


def opens_nothing(name: str) -> bool:
    *_, before, last = ["", "", *(word.lower() for word in _WORD.findall(name))]
    return before in _OPENS_NOTHING.get(last.removesuffix("s"), ())
