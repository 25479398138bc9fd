import django

django.setup()

from people.models import Reader
from shop.models import Order

for n in range(1, 41):
    list(Order.objects.filter(customer=n).order_by("-placed").values("id", "total_cents")[:5])
    Order.objects.filter(status=None).order_by("placed").first()
    Reader.objects.get(email__iexact=f"reader{n}@example.test")
