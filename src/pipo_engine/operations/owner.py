from pipo_runner.operations.table import Operation

OPERATIONS: tuple[Operation, ...] = ()
