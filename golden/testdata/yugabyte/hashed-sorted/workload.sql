-- name: NewestInvoices
SELECT number, total FROM invoices WHERE number < $1 ORDER BY number DESC LIMIT 50;
