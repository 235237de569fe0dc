from django.db import models
from shop.models import Keyed


class Item(Keyed):
    order = models.ForeignKey("Order", models.CASCADE, related_name="items")
    note = models.TextField()
