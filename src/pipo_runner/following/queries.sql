-- Each query gives one row, so that a read waits for the GIL only once.

-- name: last_row_by
-- From the end: the cost is that of the rows that are later, and that are read next anyway.
select at, seq, seq + json_array_length(events) - 1 from steps
where at <= :at order by seq desc limit 1;

-- name: row_holding
select at, seq, seq + json_array_length(events) - 1 from steps
where seq <= :seq order by seq desc limit 1;

-- name: bounds
select (select min(seq) from steps where seq > :seq), max(
    coalesce((select seq + json_array_length(events) from steps order by seq desc limit 1), 1),
    coalesce((select cast(value as integer) from facts where name = 'next_seq'), 1)
) - 1;

-- name: before_newest
-- The seq that the newest :count events follow, however many were removed between them.
select coalesce(max(seq + events - :count - 1), 0) from (
    select seq, sum(json_array_length(events)) over (order by seq desc) as events
    from (select seq, events from steps order by seq desc limit :count)
)
where events >= :count;

-- name: rows
-- Searching the text lets SQLite pass over the many rows of a busy pipeline without parsing them.
-- An event of the pipeline's own is put down to the packet that moved last before it.
with needles as materialized (
    select value from json_each(:needles)
), matching as materialized (
    select seq, length(events) as size from steps
    where seq between :first and :last
        and exists (select 1 from needles where instr(events, value))
    order by seq limit :rows
), weighed as (
    select seq, sum(size) over (order by seq) - size as before from matching
)
select json_group_array(json_array(
    step.seq, step.at, iif(step.unit is null, null, unit.id), step.events, unit.trigger, unit.meta
)), count(*) = :rows or count(*) < (select count(*) from matching)
from weighed cross join steps as step using (seq)
left join units as unit on unit.number = coalesce(step.unit, (
    select unit from steps where seq < step.seq and +unit is not null order by seq desc limit 1
))
where before < :bytes;

-- name: origins
select json_group_array(json_array(unit.id, unit.trigger, unit.meta))
from json_each(:ids) cross join units as unit on unit.id = value;
