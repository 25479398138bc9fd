SELECT id FROM recent WHERE who = $1;
SELECT entries FROM per_actor WHERE actor = $1;
