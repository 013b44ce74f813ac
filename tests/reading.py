"""Ways into a result's document."""


def document(result):
    return result if isinstance(result, dict) else result.to_dict()


def metric(result, name=None):
    return next(entry for entry in document(result)["metrics"] if name in (None, entry["name"]))


def systems(result, name=None):
    return {system["name"]: system for system in metric(result, name)["systems"]}


def scores(result, name=None):
    return {key: system["score"] for key, system in systems(result, name).items()}


def pair(result, a=None, b=None, name=None):
    return next(entry for entry in metric(result, name)["pairs"] if a is None or {entry["a"], entry["b"]} == {a, b})


def warned(result):
    found = {}
    for warning in document(result)["warnings"]:
        found[warning["code"]] = found.get(warning["code"], "") + warning["message"]
    return found
