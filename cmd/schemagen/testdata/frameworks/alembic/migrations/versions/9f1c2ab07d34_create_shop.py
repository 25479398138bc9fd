"""create shop"""

import sqlalchemy as sa
from alembic import op

revision: str = "9f1c2ab07d34"
down_revision: "str | None" = None


def upgrade():
    op.create_table(
        "readers",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("email", sa.String(200), nullable=False),
    )
    op.create_table(
        "orders",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("reader_id", sa.Integer, nullable=False),
        sa.Column("status", sa.String(20)),
        sa.Column("total_cents", sa.Integer, nullable=False),
        sa.Column("placed_at", sa.DateTime, nullable=False),
    )
