-- Connections that have loaded 1.1 may still be generating, on node 0. Two nodes in one lane would break the order.
SELECT pg_catalog.setval('idgen_internal.node', idgen_internal.first_node(true));
