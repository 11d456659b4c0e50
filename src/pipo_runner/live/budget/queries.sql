-- name: add_dollars
insert into spending values (:minute, :usd) on conflict do update set usd = usd + excluded.usd;

-- name: forget_old_dollars
delete from spending where minute < :minute - 31 * 24 * 60;

-- name: add_tokens
insert into packet_tokens values (:place, :tokens)
on conflict do update set tokens = tokens + excluded.tokens;

-- name: forget_settled_tokens
delete from packet_tokens
where not exists (select 1 from units where units.place = packet_tokens.place);

-- name: dollars
select round(total(usd), 9) from spending where minute >= :start / 60000 and minute < :end / 60000;

-- name: unit
select number, place, coalesce(tokens, 0) from units left join packet_tokens using (place)
where id = :id;

-- name: at_rest
select (select json_extract(plan, '$.definition.agent_budget.reset_at') from versions
        order by version desc limit 1),
       (select json_extract(value, '$.budget.resume_at') from facts where name = 'paused');
