-- name: delivered
select number, id, version, input, trigger, source, received_at, meta from units
where state = 'delivered' and kind = 'packet' and number < :before
order by number desc limit :most;

-- name: trail
select member.id, member.version, seq, events, payloads
from units as member cross join steps on unit = member.number
where member.id >= :id and member.id < :id || ';' and +member.kind != 'letter';

-- name: nodes
select json_extract(plan, '$.definition.nodes') from versions where version = ?;
