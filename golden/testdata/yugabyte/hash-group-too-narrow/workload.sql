SELECT total FROM carts WHERE region = $1 AND id = $2;
