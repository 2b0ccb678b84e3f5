"""The activities that reach outside. Nothing leaves the process: it is kept in `estate.sent`."""

import json

from .errors import Failure, require, shaped

VAULT_SIGN_IN = {"type": "MSI", "resource": "https://vault.azure.net"}


def connection_of(scope, activity):
    return scope.value(shaped(activity["externalReferences"], "Fabric", "connection"))["connection"]


def read_secret(estate, activity, own):
    require(own["method"] == "GET" and own["authentication"] == VAULT_SIGN_IN, f"{own} is unknown")
    require(activity["policy"]["secureOutput"], "the run's log would show a secret")
    address, _, version = own["url"].partition("?")
    require(version.startswith("api-version="), "Key Vault needs an api-version")
    return {"value": estate.find("Secret", *address.split("/secrets/"))}


def deliver(estate, address, message):
    """The store at an address says whether it accepts a message."""
    if not estate.find("Endpoint", address):
        raise Failure(f"No answer from {address}")
    estate.sent.append((address, message))
    return {}


def web(scope, activity):
    estate, in_fabric = scope.service.platform.estate, "externalReferences" in activity
    required = "method relativeUrl" if in_fabric else "method url"
    own = scope.value(
        shaped(activity["typeProperties"], "Web", required, "headers body authentication")
    )
    if "authentication" in own:
        return read_secret(estate, activity, own)
    require((own["method"], own["headers"]) == ("POST", {"Content-Type": "application/json"}), own)
    require(in_fabric or activity["policy"]["secureInput"], "the run's log would show the URL")
    address = connection_of(scope, activity) if in_fabric else own["url"]
    return deliver(estate, address, json.loads(own["body"]))


def mail(scope, activity):
    own = scope.value(shaped(activity["typeProperties"], "a mail", "to subject body"))
    return deliver(scope.service.platform.estate, connection_of(scope, activity), own)


ACTIVITIES = {"WebActivity": web, "Office365Email": mail}
