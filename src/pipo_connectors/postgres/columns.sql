-- Each column of the table $1, with the type that is left once domains and arrays are unwrapped.
with recursive unwrapped (number, type, modifier, depth) as (
    select attnum, atttypid, atttypmod, 0 from pg_attribute
    where attrelid = to_regclass($1) and attnum > 0 and not attisdropped
    union all
    select number,
        case typtype when 'd' then typbasetype else typelem end,
        case typtype when 'd' then typtypmod else modifier end,
        depth + 1
    from unwrapped join pg_type on pg_type.oid = type
    where typtype = 'd' or typcategory = 'A'
), innermost as (
    select distinct on (number) * from unwrapped order by number, depth desc
)
select json_agg(json_build_object(
    'name', attname,
    'type', format_type(atttypid, atttypmod),
    'base', typname,
    'modifier', modifier,
    'has_default', atthasdef or attidentity <> ''
        or (select typdefault is not null from pg_type where oid = atttypid),
    'is_kept', attidentity <> '' or attgenerated <> ''
        or exists (
            select from pg_index
            where indrelid = attrelid and indisprimary and attnum = any (indkey)
        )
        or exists (
            select from pg_attrdef
            where (adrelid, adnum) = (attrelid, attnum)
                and pg_get_expr(adbin, adrelid) like 'nextval(%'
        )
) order by attnum)
from innermost
join pg_attribute on attrelid = to_regclass($1) and attnum = number
join pg_type on pg_type.oid = innermost.type
