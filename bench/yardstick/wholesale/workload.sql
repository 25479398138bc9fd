-- name: CarrierSummary
-- calls: 20
-- args: '2026-06-01'
SELECT carrier, returned, sum(quantity), avg(discount), count(*) FROM sale_lines WHERE shipped_on <= $1 GROUP BY 1, 2 ORDER BY 1, 2;

-- name: CheapestVendor
-- calls: 200
-- args: 15, 'Zone 2'
SELECT v.name, a.id, o.cost FROM articles a JOIN offers o ON o.article_id = a.id JOIN vendors v ON v.id = o.vendor_id
JOIN territories t ON t.id = v.territory_id
WHERE a.size = $1 AND t.zone = $2 AND o.cost = (
    SELECT min(o2.cost) FROM offers o2 JOIN vendors v2 ON v2.id = o2.vendor_id JOIN territories t2 ON t2.id = v2.territory_id
    WHERE o2.article_id = a.id AND t2.zone = $2)
ORDER BY v.balance DESC, a.id LIMIT 100;

-- name: Backlog
-- calls: 100
-- args: 'retail', '2023-03-15'
SELECT l.sale_id, sum(l.price * (1 - l.discount)) AS revenue, s.sold_on FROM buyers b, sales s, sale_lines l
WHERE b.segment = $1 AND b.id = s.buyer_id AND l.sale_id = s.id AND s.sold_on < $2 AND l.shipped_on > $2
GROUP BY l.sale_id, s.sold_on ORDER BY revenue DESC LIMIT 10;

-- name: LateByUrgency
-- calls: 100
-- args: '2023-07-01', '2023-10-01'
SELECT urgency, count(*) FROM sales s WHERE sold_on >= $1 AND sold_on < $2
AND EXISTS (SELECT 1 FROM sale_lines l WHERE l.sale_id = s.id AND l.promised_on < l.received_on) GROUP BY urgency;

-- name: LocalTrade
-- calls: 50
-- args: 'Zone 1', '2024-01-01', '2025-01-01'
SELECT t.name, sum(l.price * (1 - l.discount)) FROM buyers b JOIN sales s ON s.buyer_id = b.id JOIN sale_lines l ON l.sale_id = s.id
JOIN vendors v ON v.id = l.vendor_id AND v.territory_id = b.territory_id JOIN territories t ON t.id = v.territory_id
WHERE t.zone = $1 AND s.sold_on >= $2 AND s.sold_on < $3 GROUP BY t.name;

-- name: DiscountGiven
-- calls: 300
-- args: '2024-01-01', '2025-01-01'
-- args: '2024-01-01', '2024-02-01'
SELECT sum(price * discount) FROM sale_lines WHERE shipped_on >= $1 AND shipped_on < $2 AND discount BETWEEN 0.05 AND 0.07 AND quantity < 24;

-- name: TradeBetween
-- calls: 30
-- args: 'Territory 3', 'Territory 9', '2023-01-01', '2024-12-31'
SELECT extract(year FROM l.shipped_on), sum(l.price) FROM vendors v, sale_lines l, sales s, buyers b, territories t1, territories t2
WHERE v.id = l.vendor_id AND s.id = l.sale_id AND b.id = s.buyer_id AND v.territory_id = t1.id AND b.territory_id = t2.id
AND t1.name = $1 AND t2.name = $2 AND l.shipped_on BETWEEN $3 AND $4 GROUP BY 1;

-- name: FamilyShare
-- calls: 60
-- args: 'Family 12', '2023-01-01', '2024-12-31'
SELECT extract(year FROM s.sold_on), t.zone, sum(l.price) FROM articles a JOIN sale_lines l ON l.article_id = a.id
JOIN sales s ON s.id = l.sale_id JOIN vendors v ON v.id = l.vendor_id JOIN territories t ON t.id = v.territory_id
WHERE a.family = $1 AND s.sold_on BETWEEN $2 AND $3 GROUP BY 1, 2;

-- name: Margin
-- calls: 20
SELECT t.name, sum(l.price - o.cost * l.quantity) FROM articles a, vendors v, sale_lines l, offers o, territories t
WHERE v.id = l.vendor_id AND o.vendor_id = l.vendor_id AND o.article_id = l.article_id AND a.id = l.article_id
AND v.territory_id = t.id AND a.name LIKE '%ab%' GROUP BY t.name;

-- name: Returns
-- calls: 100
-- args: '2023-10-01', '2024-01-01'
SELECT b.id, b.name, b.notes, sum(l.price) AS lost FROM buyers b JOIN sales s ON s.buyer_id = b.id JOIN sale_lines l ON l.sale_id = s.id
WHERE s.sold_on >= $1 AND s.sold_on < $2 AND l.returned GROUP BY b.id ORDER BY lost DESC LIMIT 20;

-- name: StockValue
-- calls: 40
-- args: 'Territory 7'
SELECT o.article_id, sum(o.cost * o.stock) FROM offers o JOIN vendors v ON v.id = o.vendor_id JOIN territories t ON t.id = v.territory_id
WHERE t.name = $1 GROUP BY o.article_id ORDER BY 2 DESC LIMIT 50;

-- name: LateCarriers
-- calls: 50
-- args: '2024-01-01', '2025-01-01'
SELECT l.carrier, count(*) FILTER (WHERE s.urgency = 'urgent'), count(*) FROM sales s JOIN sale_lines l ON l.sale_id = s.id
WHERE l.carrier IN ('post', 'sea') AND l.promised_on < l.received_on AND l.received_on >= $1 AND l.received_on < $2 GROUP BY 1;

-- name: SalesPerBuyer
-- calls: 10
SELECT n, count(*) FROM (SELECT b.id, count(s.id) AS n FROM buyers b LEFT JOIN sales s ON s.buyer_id = b.id AND s.notes NOT LIKE '%abc%' GROUP BY b.id) c GROUP BY n;

-- name: MonthByFamily
-- calls: 200
-- args: '2024-09-01', '2024-10-01'
SELECT a.family, sum(l.price * (1 - l.discount)) FROM sale_lines l JOIN articles a ON a.id = l.article_id
WHERE l.shipped_on >= $1 AND l.shipped_on < $2 GROUP BY a.family;

-- name: TopVendor
-- calls: 50
-- args: '2025-01-01', '2025-04-01'
WITH revenue AS (SELECT vendor_id, sum(price) AS total FROM sale_lines WHERE shipped_on >= $1 AND shipped_on < $2 GROUP BY vendor_id)
SELECT v.name, r.total FROM vendors v JOIN revenue r ON r.vendor_id = v.id WHERE r.total = (SELECT max(total) FROM revenue);

-- name: SmallLots
-- calls: 100
-- args: 'Brand 3', 'Pack 8', 2
SELECT sum(l.price) FROM sale_lines l JOIN articles a ON a.id = l.article_id
WHERE a.brand = $1 AND a.packing = $2 AND a.size = $3 AND l.quantity < (SELECT 0.2 * avg(quantity) FROM sale_lines WHERE article_id = a.id);

-- name: LargeSales
-- calls: 10
SELECT s.id, s.total FROM sales s WHERE s.id IN (SELECT sale_id FROM sale_lines GROUP BY sale_id HAVING sum(quantity) > 185) ORDER BY s.total DESC LIMIT 100;

-- name: SoleLateVendor
-- calls: 20
-- args: 'Territory 4'
SELECT v.name, count(*) FROM vendors v, sale_lines l, sales s, territories t
WHERE v.id = l.vendor_id AND s.id = l.sale_id AND s.status = 'F' AND l.received_on > l.promised_on AND v.territory_id = t.id AND t.name = $1
AND NOT EXISTS (SELECT 1 FROM sale_lines o WHERE o.sale_id = l.sale_id AND o.vendor_id <> l.vendor_id AND o.received_on > o.promised_on)
GROUP BY v.name ORDER BY 2 DESC LIMIT 100;

-- name: IdleBuyers
-- calls: 30
SELECT segment, count(*) FROM buyers b WHERE balance > (SELECT avg(balance) FROM buyers WHERE balance > 0)
AND NOT EXISTS (SELECT 1 FROM sales s WHERE s.buyer_id = b.id) GROUP BY segment;

-- name: BuyerHistory
-- calls: 2000
-- args: 4711
SELECT date_trunc('year', s.sold_on), sum(l.price) FROM sales s JOIN sale_lines l ON l.sale_id = s.id WHERE s.buyer_id = $1 GROUP BY 1;

-- name: LoadSale
-- calls: 5000
-- args: 900001, 4711
INSERT INTO sales VALUES ($1, $2, 'O', 'low', 100, '2026-08-01', 'loaded');

-- name: LoadLine
-- calls: 20000
-- args: 77, 9
INSERT INTO sale_lines VALUES ($1, $2, 1, 2, 1, 100, 0, false, 'air', '2026-08-01', '2026-08-01', '2026-08-01', 'loaded');
