SELECT id FROM shop.cart WHERE owner = $1;
