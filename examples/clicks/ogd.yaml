schema_registry: {url: "http://localhost:8081"}
streams:
  - name: example-clicks
    sources:
      # Each impression is a request for a prediction, which ogd remembers under its id.
      - topic: example-impressions
        format: avro
        op: predict
        map:
          key: shop.id
          id: request_id
          time: shown_at
          features: {discount: 1 - item.price / item.list_price, position: position}
      # Each click is the label 1 for the impression with the same id.
      - topic: example-ad-clicks
        map: {key: shop_id, id: request_id, time: clicked_at, label: 1}
    model:
      loss: {type: logistic}
      # An impression that is not clicked within 30 minutes has the label 0.
      join: {window: 30m, default: 0}
