import json
from datetime import timedelta

import django
from django.utils import timezone
from rest_framework.serializers import ModelSerializer

django.setup()
from shop.models import Item, Order, orders_since  # noqa: E402
from shop.serializers import OrderSerializer, order_reference  # noqa: E402


class ItemSerializer(ModelSerializer):
    order = order_reference()

    class Meta:
        model = Item
        fields = ["order", "note"]


class OrderWithItems(OrderSerializer):
    items = ItemSerializer(many=True)

    class Meta:
        model = Order
        fields = ["id", "items"]


orders = Order.objects.bulk_create(Order(note=str(n)) for n in range(999))
orders.append(Order.objects.create(note="999"))
Item.objects.bulk_create(Item(order=order, note=order.note) for order in orders)

recent = OrderWithItems(orders_since(timezone.now() - timedelta(hours=1)).prefetch_related("items"), many=True).data
posted = ItemSerializer(data=recent[0]["items"][0])
assert posted.is_valid() and posted.validated_data["order"] == orders[-1]
print(json.dumps([[order["id"], order["items"][0]["order"]] for order in recent]))
