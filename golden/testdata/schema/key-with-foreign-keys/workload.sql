-- c_p_id_fkey is made again with explicit columns, and nothing cascades.
SELECT org FROM p WHERE id = $1;
