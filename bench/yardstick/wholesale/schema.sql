-- A wholesaler's reporting database: keys only.
CREATE TABLE territories (id int PRIMARY KEY, name varchar(30) NOT NULL, zone varchar(20) NOT NULL);
CREATE TABLE vendors (
    id int PRIMARY KEY, territory_id int NOT NULL REFERENCES territories,
    name varchar(40) NOT NULL, balance numeric(12,2) NOT NULL
);
CREATE TABLE buyers (
    id int PRIMARY KEY, territory_id int NOT NULL REFERENCES territories,
    name varchar(40) NOT NULL, segment varchar(12) NOT NULL, balance numeric(12,2) NOT NULL, notes text NOT NULL
);
CREATE TABLE articles (
    id int PRIMARY KEY, name varchar(60) NOT NULL, brand varchar(12) NOT NULL, family varchar(24) NOT NULL,
    packing varchar(12) NOT NULL, size int NOT NULL
);
CREATE TABLE offers (
    article_id int NOT NULL REFERENCES articles, vendor_id int NOT NULL REFERENCES vendors,
    stock int NOT NULL, cost numeric(12,2) NOT NULL, PRIMARY KEY (article_id, vendor_id)
);
CREATE TABLE sales (
    id bigint PRIMARY KEY, buyer_id int NOT NULL REFERENCES buyers, status char(1) NOT NULL, urgency varchar(10) NOT NULL,
    total numeric(12,2) NOT NULL, sold_on date NOT NULL, notes text NOT NULL
);
CREATE TABLE sale_lines (
    sale_id bigint NOT NULL REFERENCES sales, line int NOT NULL, article_id int NOT NULL, vendor_id int NOT NULL,
    quantity numeric(12,2) NOT NULL, price numeric(12,2) NOT NULL, discount numeric(4,2) NOT NULL, returned boolean NOT NULL,
    carrier varchar(10) NOT NULL, promised_on date NOT NULL, shipped_on date NOT NULL, received_on date NOT NULL, notes text NOT NULL,
    PRIMARY KEY (sale_id, line), FOREIGN KEY (article_id, vendor_id) REFERENCES offers
);
