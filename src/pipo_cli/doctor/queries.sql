-- name: latest_plan
select plan from versions order by version desc limit 1;

-- name: integrity
pragma integrity_check(3);

-- name: miscounted
select count(*) from (
    select 1 from (
        select version, kind, state, count(*) as units from units group by version, kind, state
        union all
        select version, kind, state, -units from counts
    )
    group by version, kind, state having sum(units) != 0
);
