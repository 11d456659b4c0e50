-- These may use the queries of a runner's history, by their names in braces.

-- name: extent
select (select created_at from versions order by version limit 1),
       ({last_seq}),
       coalesce((select at from steps order by seq desc limit 1), 0);

-- name: before_newest
-- The seq that the newest :count events follow, however many were removed between them.
select coalesce(max(seq + events - :count - 1), 0) from (
    select seq, sum(json_array_length(events)) over (order by seq desc) as events
    from (select seq, events from steps order by seq desc limit :count)
)
where events >= :count;
