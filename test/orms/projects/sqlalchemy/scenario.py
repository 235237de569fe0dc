import json
from datetime import datetime, timedelta, timezone

from items import Item, engine
from models import Order, orders_since
from sqlalchemy.orm import Session, selectinload

with Session(engine) as session:
    session.add_all(Item(order=Order(note=str(n)), note=str(n)) for n in range(1000))
    session.commit()

with Session(engine) as session:
    query = orders_since(datetime.now(timezone.utc) - timedelta(hours=1)).options(selectinload(Order.items))
    print(json.dumps([[str(order.id), str(order.items[0].order_id)] for order in session.scalars(query)]))
