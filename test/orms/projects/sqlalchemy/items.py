from models import Base, Order
from sqlalchemy import ForeignKey, create_engine
from sqlalchemy.orm import Mapped, mapped_column, relationship

engine = create_engine("postgresql+psycopg://")


class Item(Base):
    __tablename__ = "items"
    id: Mapped[int] = mapped_column(primary_key=True)
    order_id = mapped_column(ForeignKey(Order.id))
    order: Mapped[Order] = relationship(backref="items")
    note: Mapped[str]
