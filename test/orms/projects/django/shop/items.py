from django.db import models


class Item(models.Model):
    order = models.ForeignKey("Order", models.CASCADE, related_name="items")
    note = models.TextField()
