import json
from datetime import timedelta
from pathlib import Path

import django
from django.core.management import call_command
from django.utils import timezone
from rest_framework.renderers import JSONRenderer
from rest_framework.serializers import ModelSerializer

django.setup()
from shop.models import Item, Order, orders_since  # noqa: E402
from shop.serializers import OrderSerializer, order_reference  # noqa: E402


class ItemSerializer(ModelSerializer):
    order_id = order_reference()

    class Meta:
        model = Item
        fields = ["order_id", "note"]


class OrderWithItems(OrderSerializer):
    items = ItemSerializer(many=True)

    class Meta:
        model = Order
        fields = ["id", "items"]


# Twitter's layout: milliseconds since its epoch, and then 22 bits.
overdue = (int(timezone.now().timestamp() * 1000) - 7_200_000 - 1288834974657) << 22
Path("orders.json").write_text(json.dumps([{"model": "shop.order", "pk": overdue, "fields": {"note": "overdue"}}]))
call_command("loaddata", "orders.json", verbosity=0)

orders = Order.objects.bulk_create(Order(note=str(n)) for n in range(999))
orders.append(Order.objects.create(note="999"))
Item.objects.bulk_create(Item(order=order, note=order.note) for order in orders)

recent = OrderWithItems(orders_since(timezone.now() - timedelta(hours=1)).prefetch_related("items"), many=True).data
posted = ItemSerializer(data=recent[0]["items"][0])
assert posted.is_valid() and posted.validated_data["order_id"] == orders[-1]
print(JSONRenderer().render(recent).decode())
