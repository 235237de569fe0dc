# shellcheck shell=bash
# Puts the library that was built for the newest minor version into an early one, as packages can.

case $PG_VERSION in
14) later=14.18 ;; 15) later=15.13 ;; 16) later=16.9 ;; 17) later=17.5 ;; *) later=$PG_VERSION.2 ;;
esac
export EARLY_MINOR=$WORK/early-pg$PG_VERSION
[ -e "$EARLY_MINOR/bin/postgres" ] || conda_install "$EARLY_MINOR" "postgresql>=$PG_VERSION,<$later"
cp "$("$PG_BIN/pg_config" --pkglibdir)/idgen.so" "$("$EARLY_MINOR/bin/pg_config" --pkglibdir)"
cp "$("$PG_BIN/pg_config" --sharedir)"/extension/idgen* "$("$EARLY_MINOR/bin/pg_config" --sharedir)/extension"
