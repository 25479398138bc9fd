class CreateShop < ActiveRecord::Migration[6.1]
  def change
    create_table(:readers) { |t| t.string :email, limit: 200, null: false }
    create_table :orders do |t|
      t.bigint :reader_id, null: false
      t.string :status, limit: 20
      t.integer :total_cents, null: false
      t.datetime :placed_at, null: false
    end
  end
end
