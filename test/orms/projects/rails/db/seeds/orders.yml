overdue:
  note: overdue
