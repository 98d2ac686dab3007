-- A saved plan travels, so it may name a secret but not hold one.
with address (uri, line) as (
    select uri, line from sources
    union select uri, line from outlets
    union select iif(name like '%url', 'registry=', '') || value, line from settings
)
select line, printf('a saved plan holds no secrets; write %s as ${NAME}, and set NAME where the '
                    || 'plan runs', name) as message
from settings
where is_written_out(value)
  and (name like '%password%' or name like '%secret%' or name like '%passphrase%'
       or name = 'token' or name like '%key.pem' or name like 'sasl.%.config')
union
select line, 'a saved plan holds no secrets; write the password in this address as ${NAME}, and '
             || 'set NAME where the plan runs'
from address
where holds_secret(uri)
