REVOKE SELECT ON idgen_backdated_ids FROM PUBLIC;
