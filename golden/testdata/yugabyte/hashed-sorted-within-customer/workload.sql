SELECT number, total FROM invoices WHERE customer = $1 ORDER BY number DESC LIMIT 50;
