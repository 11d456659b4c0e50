"""Loaded by Schemathesis, in its own environment. Steers requests to real names, and fences them.

Whatever names something outside the request is pinned: files to start or apply, folders to list
or create, ports to listen on, and a bot's address and the place that its token is read from.
"""

import json
import os
import random
import re

import schemathesis

REAL = json.loads(os.environ["FUZZING_FACTS"])
STARTS_OR_ENDS = re.compile(r"/(start|restart|stop|drain)$")
chance = random.Random(REAL["seed"])


def mostly(real, generated):
    return real if chance.random() < 0.7 else generated


def inside_the_folder(path):
    return f"{REAL['folder']}/{path.replace('..', '')}" if path.startswith(("/", "~")) else path


def steer(arguments, **real):
    for key in arguments.keys() & real.keys():
        arguments[key] = mostly(real[key], arguments[key])


def fence(arguments, path):
    arguments.pop("listen", None)
    if isinstance(arguments.get("path"), str):
        arguments["path"] = inside_the_folder(arguments["path"])
    if isinstance(file := arguments.get("file"), str) and not path.endswith("/logs"):
        # The builder writes its file, and the spare one must stay fit to start.
        real = f"{REAL['folder']}/draft.pipo" if "/builder/save" in path else REAL["spare_file"]
        arguments["file"] = mostly(real, inside_the_folder(file))
    if path == "/api/bots/telegram/{name}":
        arguments["api"] = REAL["telegram"]
        if re.match(r"\s*[a-zA-Z]+:", str(arguments.get("token"))):
            arguments["token"] = "env:NOT_SET_ANYWHERE"


@schemathesis.hook
def before_call(context, case, kwargs):
    # The main pipeline must stay up for the other operations.
    name = "spare" if STARTS_OR_ENDS.search(case.path) else "test"
    if name == "spare" and case.path_parameters.get("name") == "test":
        case.path_parameters["name"] = name
    packet = chance.choice(REAL["packets"])
    steer(case.path_parameters, name=name, packet_id=packet, version=1)
    real = {"ids": [packet], "packet_id": packet, "pipeline": "test", "version": 1, "to": 1}
    real |= {"from": 1 if case.method == "GET" else "sort", "token": "123456:" + "A" * 35}
    real |= {"path": "/"}
    if case.path.endswith("/rerun") and isinstance(case.body, dict):
        case.body = mostly({"from": "sort", "ids": [packet]}, case.body)
    if case.path.endswith("/builder/schema"):
        real["path"] = "answer.json"
    if case.path.endswith("/apply") or "/builder/" in case.path:
        real["source"] = REAL["source"]
    if case.path.endswith("/push") and isinstance(case.body, dict):
        case.body["input"] = mostly("web", case.body.get("input"))
    for arguments in (case.query, case.body):
        if isinstance(arguments, dict):
            steer(arguments, **real)
            fence(arguments, case.path)


@schemathesis.hook
def after_call(context, case, response):
    with open(REAL["record"], "a") as record:
        print(case.method.upper(), case.path, response.status_code, file=record)
