import os

import sqlalchemy as sa
from sqlalchemy.orm import Session, declarative_base

engine = sa.create_engine(os.environ["DATABASE_URL"].replace("postgres:", "postgresql+psycopg2:", 1))
Base = declarative_base()


class Reader(Base):
    __tablename__ = "readers"
    __table_args__ = (
        # declare readers
    )
    id = sa.Column(sa.Integer, primary_key=True)
    email = sa.Column(sa.String(200), nullable=False)


class Order(Base):
    __tablename__ = "orders"
    __table_args__ = (
        # declare orders
    )
    id = sa.Column(sa.Integer, primary_key=True)
    reader_id = sa.Column(sa.Integer, nullable=False)
    status = sa.Column(sa.String(20))
    total_cents = sa.Column(sa.Integer, nullable=False)
    placed = sa.Column("placed_at", sa.DateTime, nullable=False)


if __name__ == "__main__":
    query = Session(engine).query
    for n in range(1, 41):
        query(Order.id, Order.total_cents).filter_by(reader_id=n).order_by(Order.placed.desc()).limit(5).all()
        query(Order).filter_by(status=None).order_by(Order.placed).first()
        query(Reader).filter(sa.func.lower(Reader.email) == f"reader{n}@example.test").one()
