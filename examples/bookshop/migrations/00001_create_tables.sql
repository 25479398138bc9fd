-- +goose Up
CREATE TABLE readers (
    id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email text NOT NULL,
    name  text NOT NULL
);

CREATE TABLE books (
    id    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    title text NOT NULL
);

CREATE TABLE orders (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    reader_id   bigint NOT NULL REFERENCES readers,
    book_id     bigint NOT NULL REFERENCES books,
    status      text NOT NULL CHECK (status IN ('new', 'packed', 'sent')),
    total_cents int NOT NULL,
    placed_at   timestamptz NOT NULL DEFAULT now()
);

-- +goose Down
DROP TABLE orders, books, readers;
