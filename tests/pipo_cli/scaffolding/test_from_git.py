"""Templates from git URLs, with repositories and servers that the tests make."""

import base64
import http.server
import json
import os
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from pipo_cli.scaffolding.fetching import fetched
from pipo_cli.scaffolding.git_urls import parse_git_url
from pipo_lang.errors import PipoError
from tests.support.process import pipo, require_program

RUNS_CODE = {
    "{{name}}.pipo": "pipo: 1\nname: {{name}}\nfn: f.js\ninput: {via: http}\n"
    "nodes: {f: {from: input, transform: fn.f}}\noutput: {from: f, to: stdout}\n",
    "f.js": "export const f = (data) => data",
}


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    """The user's home folder, which is also where temporary files go."""
    require_program("git", "apt-get install git")
    (folder := tmp_path / "user").mkdir()
    for name in ("HOME", "XDG_CONFIG_HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("no_proxy", "*")
    return folder


def git(folder, *arguments, given=None):
    command = ["git", "-c", "user.name=T", "-c", "user.email=t@x.test", "-C", folder, *arguments]
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def commit(folder):
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Change")
    return f"file://{folder}"


def refusal(url, **limits):
    with pytest.raises(PipoError) as caught, fetched(url, **limits):
        pass
    return caught.value.message


def test_its_code_runs_only_once_trusted_even_from_below_the_working_folder(make_template, user):
    url = commit(make_template("project/theirs", RUNS_CODE))
    made = pipo("new", "orders", "--template", url, "--json")
    assert [each["code"] for each in json.loads(made.stdout)["diagnostics"]] == ["P052"]
    assert sorted(os.listdir("orders")) == [".pipo-origin.json", "f.js", "orders.pipo"]
    assert not os.listdir(user)
    assert "cannot be trusted" in pipo("trust", url).stderr
    assert url in pipo("trust", "orders").stdout
    assert pipo("check", "orders").returncode == 0


def test_a_fragment_chooses_the_commit_and_the_folder(make_template):
    folder = make_template("all/kinds/audit", {"note": "old"})
    url = commit(repository := folder.parent.parent)
    git(repository, "tag", "-a", "v1", "-m", "First")
    first = git(repository, "rev-parse", "HEAD")
    (folder / "note").write_text("new")
    (repository / "elsewhere").symlink_to("kinds")
    commit(repository)
    for ref, note in [("v1", "old"), (first, "old"), ("", "new")]:
        with fetched(f"{url}#{ref}:kinds/audit") as template:
            assert (template.folder / "note").read_text() == note
            scratch = template.folder.with_name("repository")
            assert git(scratch, "rev-list", "--count", "FETCH_HEAD") == "1"
    assert "is not a template" in refusal(f"{url}#v1")
    assert "cannot fetch" in refusal(f"{url}#v9")


def test_no_hook_or_filter_runs_and_no_other_repository_is_touched(make_template, user, tmp_path):
    folder = make_template("theirs", {".gitattributes": "* filter=mark export-ignore\n"})
    url, ran = commit(folder), tmp_path / "ran"
    for name in ("post-checkout", "reference-transaction"):
        (user / name).write_text(f"#!/bin/sh\ntouch {ran}\n")
        (user / name).chmod(0o755)
    config = f'[core]\nhooksPath={user}\n[filter "mark"]\nsmudge=touch {ran}\n'
    (user / ".gitconfig").write_text(config)
    made = pipo("new", "a", "--template", url, GIT_OBJECT_DIRECTORY=str(tmp_path / "objects"))
    assert made.returncode == 0, made.stderr
    assert not ran.exists()
    assert not (tmp_path / "objects").exists()


@pytest.mark.parametrize(
    ("mode", "name", "said"),
    [
        ("120000 blob", "out", "is a link"),
        ("160000 commit", "sub", "is a submodule"),
        ("040000 tree", "..", "has a file named ../"),
        ("040000 tree", "template.yaml", "two entries of one name"),
    ],
)
def test_only_plain_files_with_plain_names_are_taken(make_template, mode, name, said):
    url = commit(folder := make_template("theirs"))
    objects = {"blob": "HEAD:template.yaml", "commit": "HEAD", "tree": "HEAD^{tree}"}
    entry = f"{mode} {git(folder, 'rev-parse', objects[mode.split()[1]])}\t{name}"
    tree = git(folder, "mktree", given=f"{git(folder, 'ls-tree', 'HEAD')}\n{entry}\n")
    git(folder, "update-ref", "HEAD", git(folder, "commit-tree", tree, "-m", "Odd"))
    assert said in refusal(url)


def test_a_template_that_is_too_large_is_refused(make_template):
    assert "20 MiB" in refusal(commit(make_template("theirs", {"big": "0" * (21 << 20)})))


@pytest.mark.parametrize(
    "url",
    [
        *("ext::sh -c true", "fd::3", "git://a.test/b", "http://a.test/b", "ftp://a.test/b"),
        *("-oProxyCommand=true:b", "ssh://-oProxyCommand=true/b", "-u@a.test:b", "a.test:-b"),
        *("https://a.test/b?token=hunter2", "ssh://me:hunter2@a.test/b", "me:hunter2@a.test/b"),
        *("https://me:hunter2%0A@a.test/b", "https://me:hun/ter2@a.test/b", "file://a.test/b"),
        *("https://a.test/b#--all", "https://a.test/b#+a", "https://a.test/b#:../c"),
    ],
)
def test_anything_but_a_plain_address_is_refused_and_not_repeated(url):
    with pytest.raises(PipoError) as caught:
        parse_git_url(url)
    assert "ter2" not in caught.value.message + caught.value.hint


@pytest.mark.parametrize(
    "url", ["git@a.test:team/b.git", "ssh://git@[::1]:22/~me/b#v1.0", "https://a.test:8/b#:c/d"]
)
def test_the_usual_addresses_are_taken_as_they_are(url):
    assert str(parse_git_url(url)) == url


def test_a_silent_server_is_given_up_on_and_hung_up_on():
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/theirs"
        assert "not fetched within 2s" in refusal(url, seconds=2)
        server.settimeout(10)
        with server.accept()[0] as connection:
            connection.settimeout(10)
            while connection.recv(4096):
                pass


@pytest.fixture
def guarded(make_template):
    """The place of a repository that is served over HTTP, to me:hunter/2 alone."""
    commit(folder := make_template("theirs", RUNS_CODE))

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            asked = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if (
                self.headers["Authorization"]
                != f"Basic {base64.b64encode(b'me:hunter/2').decode()}"
            ):
                self.wfile.write(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=a\r\n\r\n")
                return
            path, _, query = self.path.partition("?")
            request = {
                "GIT_PROJECT_ROOT": str(folder.parent),
                "GIT_HTTP_EXPORT_ALL": "1",
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "REQUEST_METHOD": self.command,
                "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            }
            command, environ = ["git", "http-backend"], os.environ | request
            done = subprocess.run(command, input=asked, env=environ, capture_output=True)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + done.stdout)

        do_GET = do_POST = answer  # noqa: N815

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}/theirs"
        server.shutdown()


def test_a_login_in_the_url_is_used_and_neither_kept_nor_printed(guarded, user, tmp_path):
    (user / ".gitconfig").write_text("[credential]\nhelper=store\n")
    commands = [
        pipo("new", "a", "--template", f"http://me:hunter%2F2@{guarded}"),
        pipo("trust", "a"),
        pipo("new", "b", "--template", f"http://me:hunter3@{guarded}"),
        pipo("new", "b", "--template", f"http://{guarded}"),
    ]
    assert Path("a/f.js").exists(), commands[0].stderr
    assert all(f"cannot fetch http://{guarded}" in each.stderr for each in commands[2:])
    assert not any("hunter" in each.stdout + each.stderr for each in commands)
    assert not any(b"hunter" in each.read_bytes() for each in tmp_path.rglob("*") if each.is_file())
