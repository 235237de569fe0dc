import json
from datetime import datetime, timedelta, timezone

from items import Item, engine
from models import Order, orders_since
from sqlalchemy.orm import Session, selectinload

now = datetime.now(timezone.utc).astimezone()

with Session(engine) as session:
    first_key = orders_since(now - timedelta(hours=2)).whereclause.right
    session.add(Order(id=session.scalar(first_key), note="overdue"))
    session.commit()
    session.add_all(Item(order=Order(note=str(n)), note=str(n)) for n in range(1000))
    session.commit()

with Session(engine) as session:
    query = orders_since(now - timedelta(hours=1)).options(selectinload(Order.items))
    orders = session.scalars(query)
    print(json.dumps([{"id": str(o.id), "items": [{"order_id": str(o.items[0].order_id)}]} for o in orders]))
