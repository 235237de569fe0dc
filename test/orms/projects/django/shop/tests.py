from datetime import timedelta

from django.test import TransactionTestCase
from django.utils import timezone
from shop.models import Order, orders_since


class Orders(TransactionTestCase):
    fixtures = ["dump.json"]
    reset_sequences = True

    def test_a_new_order_follows_the_dumped_ones(self):
        order = Order.objects.create()
        recent = orders_since(timezone.now() - timedelta(hours=1))
        self.assertEqual((recent.count(), recent.first()), (1001, order))
        self.assertEqual(list(Order.objects.filter(created_at__gte=order.created_at)), [order])
