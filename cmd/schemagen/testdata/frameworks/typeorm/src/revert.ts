import source from "./data-source";

// Does what migration:revert does, until only the first migration is left.
async function revert() {
    await source.initialize();
    while ((await source.query("SELECT FROM migrations")).length > 1) {
        await source.undoLastMigration();
    }
    await source.destroy();
}

revert();
