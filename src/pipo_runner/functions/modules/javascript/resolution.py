"""Find the file that an import specifier stands for."""

import os
from collections.abc import Iterator, Mapping

from pipo_lang.values import JsonError, read_json
from pipo_runner.compiler.disks import Disk
from pipo_runner.functions.modules.javascript.package_maps import exported, mapped
from pipo_runner.functions.modules.javascript.restrictions import NO_SYSTEM
from pipo_runner.functions.modules.source_files import MOST_FILE_BYTES

__all__ = ["Resolver", "Unresolved"]

_EXTENSIONS = (".ts", ".mts", ".js", ".mjs", ".json")
_TYPESCRIPT_FOR = {".js": ".ts", ".mjs": ".mts"}
_BUILT_INS = frozenset({
    "assert", "async_hooks", "buffer", "bun", "child_process", "cluster", "console", "constants",
    "crypto", "dgram", "diagnostics_channel", "dns", "domain", "events", "fs", "http", "http2",
    "https", "inspector", "module", "net", "os", "path", "perf_hooks", "process", "punycode",
    "querystring", "readline", "repl", "stream", "string_decoder", "sys", "timers", "tls",
    "trace_events", "tty", "url", "util", "v8", "vm", "wasi", "worker_threads", "zlib",
    "assert/strict", "dns/promises", "fs/promises", "inspector/promises", "path/posix",
    "path/win32", "readline/promises", "stream/consumers", "stream/promises", "stream/web",
    "timers/promises", "util/types",
})  # fmt: skip


class Unresolved(Exception):
    def __init__(self, reason: str, *, hint: str) -> None:
        self.reason = reason
        self.hint = hint


class Resolver:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._manifest_disk = disk.for_manifests()
        self._manifests: dict[str, Mapping[str, object]] = {}

    def resolve(self, specifier: str, *, folder: str) -> str:
        """The real path that `specifier` means to a file in `folder`. Raises Unresolved."""
        if specifier.startswith("#"):
            specifier, folder = self._alias(specifier, folder)
        if specifier.startswith(("node:", "bun:")) or specifier in _BUILT_INS:
            raise Unresolved("it is a part of Node or Bun", hint=NO_SYSTEM)
        if ":" in specifier.partition("/")[0]:
            raise Unresolved("it is a URL", hint="install the package, or import a local file")
        if specifier.partition("/")[0] in (".", "..", ""):
            path = self._file_or_folder(os.path.join(folder, specifier))
        else:
            path = self._in_package(specifier, folder)
        if path is None:
            raise Unresolved("no such file", hint="check the path, from the file that imports it")
        if not path.endswith((*_EXTENSIONS, ".cjs", ".cts")):
            raise Unresolved(
                "it is not JavaScript, TypeScript or JSON",
                hint=f"import a file that ends in {', '.join(_EXTENSIONS)}",
            )
        return self._disk.real(path)

    def _alias(self, specifier: str, folder: str) -> tuple[str, str]:
        for parent in _upwards(folder):
            if manifest := self._manifest(parent):
                if target := mapped(manifest.get("imports"), specifier):
                    return target, parent
                break
        raise Unresolved("it is not defined", hint='add it to "imports" in package.json')

    def _in_package(self, specifier: str, folder: str) -> str | None:
        parts = specifier.split("/")
        length = 2 if specifier.startswith("@") else 1
        package, subpath = "/".join(parts[:length]), "/".join([".", *parts[length:]])
        for parent in _upwards(folder):
            root = os.path.join(parent, "node_modules", package)
            if not self._disk.is_folder(root):
                continue
            exports = self._manifest(root).get("exports")
            if exports is None:
                return self._file_or_folder(os.path.join(root, subpath))
            if target := exported(exports, subpath):
                return self._file(os.path.join(root, target))
            raise Unresolved(
                f"the package does not export '{subpath}' as an ES module",
                hint=f'see "exports" in node_modules/{package}/package.json',
            )
        raise Unresolved(
            "no such package is installed",
            hint=f"run `npm install {package}`, or begin a local file's path with './'",
        )

    def _file_or_folder(self, path: str) -> str | None:
        if found := self._file(path):
            return found
        manifest = self._manifest(path)
        for main in (manifest.get("module"), manifest.get("main"), "index"):
            if isinstance(main, str):
                start = os.path.join(path, main)
                if found := self._file(start) or self._file(os.path.join(start, "index")):
                    return found
        return None

    def _manifest(self, folder: str) -> Mapping[str, object]:
        path = os.path.join(folder, "package.json")
        if path not in self._manifests:
            disk = self._manifest_disk
            self._manifests[path] = _read_manifest(path, disk) if disk.is_file(path) else {}
        return self._manifests[path]

    def _file(self, path: str) -> str | None:
        return next(filter(self._disk.is_file, _candidates(path)), None)


def _read_manifest(path: str, disk: Disk) -> Mapping[str, object]:
    try:
        manifest = read_json(disk.read(path, MOST_FILE_BYTES))
    except (OSError, JsonError):
        raise Unresolved(
            f"{os.path.normpath(path)} cannot be read as JSON",
            hint="correct it, or install the package again",
        ) from None
    return manifest if isinstance(manifest, dict) else {}


def _candidates(path: str) -> list[str]:
    stem, extension = os.path.splitext(path)
    # A package that ships its TypeScript also ships what that compiles to.
    endings = sorted(_EXTENSIONS, key=lambda each: "node_modules" in path and "ts" in each)
    candidates = [path, *(path + ending for ending in endings)]
    if extension in _TYPESCRIPT_FOR:
        candidates.append(stem + _TYPESCRIPT_FOR[extension])
    return candidates


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)
