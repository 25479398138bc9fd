from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models.functions import Upper


class Reader(models.Model):
    email = models.CharField(max_length=200)

    class Meta:
        db_table = "readers"
        indexes = [
            # declare people.Reader
        ]
