"""Passwords that are known by their place: among a command's arguments, or beside a user's name."""

import re

from memgraph.core.text.redaction.lookalikes import is_stand_in
from memgraph.core.text.redaction.rule import either, rule
from memgraph.core.text.redaction.shapes import is_made_up, is_mixed, is_random

_VALUE = r"[\"']?((?<=[\"'])[^\"'\n]{3,200}|[^\s\"'`]{3,200})"
_USER = r"[\w.@\\+-]{1,80}"
_ARGUMENTS = r"\b(?:[^\n|;]|\n(?<=\\\n)){0,200}?\s"  # up to the option, over continued lines

# By program, since `-p` is a port to others.
_OPTIONS = {
    "mysql|mysqldump|mysqladmin|mariadb|7z|7za|unrar|rar": "-p",
    "sshpass|mongo|mongosh|mongodump|mongorestore|login|evil-winrm": "-p ?",
    "sqlcmd|bcp|unzip|zip|ipmitool|mosquitto_[ps]ub": "-P ?",
    "redis-cli": "-a ",
    "ldap(?:search|add|modify|whoami)": "-w ",
    "curl|wget|http": rf"(?:-u ?|-a |--(?:proxy-)?user[ =])[\"']?{_USER}:",
    "smbclient|rpcclient": rf"-U ?[\"']?{_USER}%",
    "lftp": rf"-u {_USER},",
    "openssl": "(?:-k |pass:)",
    "htpasswd": rf"-[a-zA-Z]{{0,3}}b[a-zA-Z]{{0,3}} \S{{1,100}} {_USER} ",
    "net use": rf"/user:{_USER} ",
    "net user": rf"{_USER} (?!/)",
    "rabbitmqctl": rf"(?:add_user|change_password) {_USER} ",
    "ConvertTo-SecureString": "(?:-String )?(?=[\"'])",
}
_PIPED = r"[\"']? ?\| ?"
_SURE = [
    rf"echo (?:-n )?[\"']?{_USER}:([^\s\"']{{3,200}}){_PIPED}(?:sudo )?(?:chpasswd|base64)",
    rf"echo (?:-n )?{_VALUE}{_PIPED}(?:sudo -S|[^\n|]{{0,120}}--(?:password-stdin|with-token))",
    rf"sqlplus {_USER}/([^\s@]{{3,200}})",
    rf"jdbc:oracle:\w{{1,10}}:{_USER}/(\S{{3,200}})@",
    r":([^\s:]{3,200})@tcp\(",  # Go's driver for MySQL
    rf"login {_USER}\s{{1,10}}password (\S{{3,200}})",  # .netrc
    r"(?m):\d{4,5}:[a-z_*][\w*-]{0,60}:[a-z_][\w-]{0,60}:(\S{3,200})$",  # .pgpass
    r"(?m)^(?:requirepass|masterauth|snmp-server community|enable secret) \"?([^\s\"]{3,200})",
]
_LOGS_IN = either(["auth", "login", "credentials?", "authenticate", "connect(?:ion)?"])
_IN_A_CALL = (
    rf"(?i){_LOGS_IN}(?: ?[=:] ?)?[(\[](?:[^()\n]{{1,80}}?, ?)??"
    rf"[\"']{_USER}[\"'], ?[\"']([^\s\"']{{6,200}})"
)
_AFTER_A_USER = (
    r"(?:[aA]dmin|root|[aA]dministrator|@[\w-]{1,64}\.[\w.]{2,20})"
    r"(?: / |[:/])([^\s\"'`,;]{6,100})"
)


def _is_given(match: re.Match[str]) -> bool:
    """Not the next option, a port, or the next word of a sentence about the command."""
    value = match[1]
    is_a_word = value.isalpha() and match.string[match.start(1) - 1] == " " and len(value) < 8
    is_a_port = re.fullmatch(r"\d{2,5}(?::\d+)?", value)
    return not (is_stand_in(value) or value.startswith("-") or is_a_word or is_a_port)


def _looks_like_one(match: re.Match[str]) -> bool:
    value = match[1]
    is_a_path = "/" in value or re.fullmatch(r"[a-z\d_.:-]*[_.:-][a-z\d_.:-]*", value)
    return not is_a_path and (is_mixed(value) or is_made_up(value) or is_random(value))


_HAS_PROGRAM = rf"\b{either(_OPTIONS)}\b"
RULES = [
    *(
        rule("password", rf"\b(?:{program}){_ARGUMENTS}{option}{_VALUE}", _is_given, _HAS_PROGRAM)
        for program, option in _OPTIONS.items()
    ),
    *(rule("password", pattern, _is_given) for pattern in _SURE),
    rule("password", _IN_A_CALL, _looks_like_one, r"[\"'],"),
    rule("password", _AFTER_A_USER, _looks_like_one),
]
