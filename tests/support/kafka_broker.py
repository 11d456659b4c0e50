"""librdkafka's own cluster, as a program. It prints its address, then obeys one line at a time.

The Python package has no calls for the cluster, so they are made on the library that it loaded.
"""

import ctypes
import sys

import confluent_kafka  # noqa: F401
import psutil

_POINTER = ctypes.c_void_p


def _library():
    [path] = {each.path for each in psutil.Process().memory_maps() if "/librdkafka" in each.path}
    library = ctypes.CDLL(path)
    for name in ("conf_new", "new", "handle_mock_cluster"):
        getattr(library, f"rd_kafka_{name}").restype = _POINTER
    library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
    return library


def main():
    library, error = _library(), ctypes.create_string_buffer(512)
    config = _POINTER(library.rd_kafka_conf_new())
    for name, value in {b"test.mock.num.brokers": b"1", b"log_level": b"0"}.items():
        assert not library.rd_kafka_conf_set(config, name, value, error, _POINTER(512)), error.value
    owner = _POINTER(library.rd_kafka_new(0, config, error, _POINTER(512)))
    cluster = _POINTER(library.rd_kafka_handle_mock_cluster(owner))
    library.rd_kafka_mock_group_initial_rebalance_delay_ms(cluster, 0)
    print(library.rd_kafka_mock_cluster_bootstraps(cluster).decode(), flush=True)
    for line in sys.stdin:  # so it ends with its parent
        call, *words = line.split()
        arguments = [int(each) if each.lstrip("-").isdigit() else each.encode() for each in words]
        print(getattr(library, f"rd_kafka_mock_{call}")(cluster, *arguments), flush=True)


if __name__ == "__main__":
    main()
