model:
  activities:
    solving: {function: solve}
  order: solving*
