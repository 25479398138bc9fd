from django.db import models


class Order(models.Model):
    customer = models.ForeignKey("people.Reader", models.CASCADE, db_column="reader_id", db_index=False)
    status = models.CharField(max_length=20, null=True)
    total_cents = models.IntegerField()
    placed = models.DateTimeField(db_column="placed_at")

    class Meta:
        db_table = "orders"
        indexes = [
            # declare shop.Order
        ]
