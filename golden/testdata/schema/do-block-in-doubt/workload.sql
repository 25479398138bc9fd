-- t_a is not redundant if the wider index may be gone.
SELECT id FROM t WHERE a = $1;
