"""What SSSD is told of the site's directory."""

from __future__ import annotations

import re
from pathlib import Path

from ...module_utils._components._people import sssd
from ...module_utils._shared.errors import Failure
from .._model._settings import Settings

MAX_AUTHORITY_BYTES = 1 << 20
CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----")


def check(settings: Settings) -> None:
    if settings.sssd_state == "absent":
        return
    for name in ("urls", "search_base", "login_groups"):
        if not getattr(settings, f"sssd_{name}"):
            raise Failure(f"gpuops_sssd_state=present needs gpuops_sssd_{name}")
    for url in (url for url in settings.sssd_urls if not re.fullmatch(r"ldaps?://[\w.-]+(:\d+)?/?", url)):
        raise Failure(f"each item of gpuops_sssd_urls must be like ldaps://ldap.example.org, not {url!r:.80}")
    if any("," in group for group in settings.sssd_login_groups):
        raise Failure("gpuops_sssd_login_groups takes the names of groups, and not their entries")
    for key, value in domain(settings).items():
        if not re.fullmatch(r"\w+", key) or re.search(r"[\x00-\x1f]", value):
            raise Failure(f"the setting {key!r:.60} of SSSD must be one word, and its value one line")


def authority(settings: Settings) -> str | None:
    """Only the certificates, whatever an editor or an export has put around them."""
    if not settings.sssd_ca_file:
        return None
    try:
        with Path(settings.sssd_ca_file).expanduser().open(errors="replace") as file:
            found = CERTIFICATE.findall(file.read(MAX_AUTHORITY_BYTES))
    except OSError as error:
        raise Failure(f"gpuops_sssd_ca_file: {error}") from error
    if not found:
        raise Failure(f"gpuops_sssd_ca_file: {settings.sssd_ca_file} holds no certificate in PEM, as plain text")
    return "".join(f"{line.strip()}\n" for text in found for line in text.splitlines() if line.strip())


def domain(settings: Settings) -> dict[str, str]:
    values = {
        "id_provider": "ldap",
        "ldap_uri": settings.sssd_urls,
        "ldap_search_base": settings.sssd_search_base,
        "ldap_schema": settings.sssd_schema,
        "ldap_id_use_start_tls": True,
        "ldap_tls_reqcert": "demand",
        "ldap_tls_cacert": sssd.AUTHORITY if settings.sssd_ca_file else sssd.SYSTEM_AUTHORITIES,
        "ldap_default_bind_dn": settings.sssd_bind_dn,
        "ldap_default_authtok": settings.sssd_bind_password,
        "access_provider": "simple",
        "simple_allow_groups": settings.sssd_login_groups,
        "cache_credentials": True,
        "entry_cache_timeout": 300,  # 90 minutes by default, in which a revoked key would still work
        "fallback_homedir": "/home/%u",
        "default_shell": "/bin/bash",
        **settings.sssd_settings,
    }
    return {
        str(key): ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for key, value in values.items()
        if value is not None
    }
