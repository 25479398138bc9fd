SELECT at FROM ev WHERE id = $1;
